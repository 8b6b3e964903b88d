"""What only the paper's figures and the Snakemake workflow need."""
