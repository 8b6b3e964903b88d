"""What the Snakemake workflow needs beside the numerics: its config, jobs and files."""
