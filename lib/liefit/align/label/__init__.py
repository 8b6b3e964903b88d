"""`liefit label`: a page on this computer in which to click, check and correct."""
