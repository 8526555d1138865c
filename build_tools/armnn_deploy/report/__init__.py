"""Results as text, JSON, HTML, JUnit and Markdown."""
