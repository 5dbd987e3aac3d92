"""An Article as HTML, PDF, Word and figure files, built in memory."""
