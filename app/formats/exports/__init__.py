"""Files for spreadsheets and other programs."""
