"""The clock and the budget that every limit on work is measured by."""
