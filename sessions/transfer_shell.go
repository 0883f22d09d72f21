package sessions

import "pty-mcp/internal/transfer"

func (t *transferring) byShell() error { return transfer.Failed("the shell method is not built yet") }
