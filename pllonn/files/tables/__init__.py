"""What every reader of tables shares: one decoder, separator, header finder and sorter."""
