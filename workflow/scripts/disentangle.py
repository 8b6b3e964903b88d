"""From the fitted span to the finished model, and its held-out score."""

from pathlib import Path

from liefit import load
from liefit.io import storage
from liefit.learn.report.verdict import score_table
from liefit.learn.run import fits
from liefit_workflow.job import Job

job = Job(globals())
arrays, header = storage.read(job.input.span)
stages, fit = fits.begin(job.settings, job.dataset, job.site["device"])
fit.span = stages.Span.from_file(arrays, header)
fit.recall = header["recall"]
fits.choose_axes(stages, fit, job.dataset, Path(job.output.model))
job.write_table(score_table(load(job.output.model).as_framed(), job.dataset, job.input.span))
