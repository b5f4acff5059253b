"""`check` on folders of real documents, as they are and with slips planted in them."""
