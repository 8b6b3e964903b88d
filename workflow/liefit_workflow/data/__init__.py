"""The named sources of images, and data with known generators."""
