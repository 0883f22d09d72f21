version: 2
project_name: pty-mcp

builds:
  - &program
    id: pty-mcp
    binary: pty-mcp
    main: ./cmd/pty-mcp
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X pty-mcp/internal/sys/version.Version={{ .Version }}"]
    # ARMv6 code runs on later cores too, so one archive serves every 32-bit board.
    targets: [linux_amd64, linux_arm64, linux_arm_6, darwin_amd64, darwin_arm64, freebsd_amd64, freebsd_arm64]
  - <<: *program
    id: ai-tmux
    binary: ai-tmux
    main: ./cmd/ai-tmux

archives:
  - name_template: "pty-mcp_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    files: [README.md, LICENSE]

checksum:
  name_template: SHA256SUMS

snapshot:
  version_template: "{{ .Env.PTY_MCP_VERSION }}"

release:
  disable: true
