"""What every answer rests on: steps, the one protocol of rules, the list of trusted rules, and `verify`."""
