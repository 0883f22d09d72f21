package main

import (
	"fmt"
	"regexp"
	"strings"

	"pty-mcp/internal/sys/version"
)

// repository is a project on GitHub. The registry lets its owner publish under io.github.OWNER.
type repository struct{ owner, name string }

// gitHubAddress matches the forms of a git remote. A user name or token in front is left behind.
var gitHubAddress = regexp.MustCompile(`^(?i:(?:(?:https?|ssh|git)://)?(?:[^@/]+@)?(?:www\.)?github\.com)(?::\d+/|[:/])([A-Za-z0-9-]+)/([\w.-]+?)(?:\.git)?/?$`)

func parseRepository(address string) (repository, bool) {
	match := gitHubAddress.FindStringSubmatch(strings.TrimSpace(address))
	if match == nil {
		return repository{}, false
	}
	return repository{match[1], match[2]}, true
}

func (r repository) url() string { return "https://github.com/" + r.owner + "/" + r.name }

// download is where GitHub serves a file of this version's release.
func (r repository) download(file string) string {
	return r.url() + "/releases/download/v" + version.Version + "/" + file
}

func (r repository) serverJSON(bundle, sum string) []byte {
	return fmt.Appendf(nil, `{
  "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
  "name": %q,
  "description": %q,
  "version": %q,
  "repository": { "url": %q, "source": "github" },
  "packages": [
    {
      "registryType": "mcpb",
      "identifier": %q,
      "fileSha256": %q,
      "transport": { "type": "stdio" }
    }
  ]
}
`, "io.github."+r.owner+"/"+name, description, version.Version, r.url(), r.download(bundle), sum)
}
