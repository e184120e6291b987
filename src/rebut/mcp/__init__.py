"""The MCP server: every protocol as a tool for another agent."""
