package mcp

import (
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
)

func TestSSHSessionWithFolderAndVariablesIsAudited(t *testing.T) {
	testenv.Need(t, "bash")
	s, collector := auditedService(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	c := connect(t, s)
	c.call("create_ssh_session", `{"host":"lab","name":"s","timeout_ms":60000,"cwd":"/usr","env":{"A":"b","API_TOKEN":"S3 CR3T"}}`)
	c.call("send_input", `{"session_id":"s","timeout_ms":60000,"input":"echo $PWD $A"}`, `"output":"/usr b"`)
	collector.recorded(`"cwd":"/usr","env":{"A":"b","API_TOKEN":"[REDACTED]"}`)
	collector.recorded(`"tool":"shell_integration","cmd":" echo `)
}
