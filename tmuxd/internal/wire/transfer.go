package wire

import "pty-mcp/internal/transfer"

// TransferParams start a transfer. Its content travels in TransferPart requests that name its ID.
type TransferParams struct {
	ID string `json:"id"`
	transfer.Request
}

// Transferred ends a transfer. Rest is the end of a download.
type Transferred struct {
	transfer.Result
	Rest []transfer.Batch `json:"rest,omitempty"`
}

// PartParams give a part of an upload, or without one ask for a batch of a download.
type PartParams struct {
	ID     string         `json:"id"`
	Number int            `json:"number"`
	Part   *transfer.Part `json:"part,omitempty"`
}
