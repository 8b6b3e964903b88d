"""The methods that liefit is compared with."""
