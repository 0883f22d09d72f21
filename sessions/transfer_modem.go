package sessions

import "pty-mcp/internal/transfer"

func (t *transferring) byModem() error { return transfer.Failed("%s is not built yet", t.Method) }
