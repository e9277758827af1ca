"""What `import deceiver` offers. docs/api.md is its manual."""
