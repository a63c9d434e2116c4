"""What people read: sentences, text, HTML, CSV and plots."""
