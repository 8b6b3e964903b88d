"""Do what `liefit learn` does, or only its reading."""

from liefit.learn.run.options import Options
from liefit.learn.run.running import learn
from liefit_workflow.job import Job

job = Job(globals())
options = Options.read(job.site["options"] | {"device": job.site["device"]})
learn(options, only_read=job.task.name == "read_images")
