"""Whether a method helps: statistics over seeds, and the page that shows them."""
