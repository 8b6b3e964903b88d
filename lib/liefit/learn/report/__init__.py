"""What a fitted model found: its checks, sheets and pages."""
