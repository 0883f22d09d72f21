// Package recipes holds only tests. They drive the real pty-mcp through the official MCP SDK, which shares
// no code with the server's, and with -update they write docs/recipes.md from what was said.
package recipes
