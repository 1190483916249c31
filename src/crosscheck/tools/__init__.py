"""The operations. Each is one typed async function."""
