package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/sys/version"
)

// A manifest can tell systems apart but not processors, so one bundle holds every build and this script chooses.
//
//go:embed start.sh
var startScript []byte

const manifest = `{
  "manifest_version": "0.3",
  "name": %q,
  "version": %q,
  "description": %q,
  "author": { "name": "The pty-mcp authors" },
  "license": "MIT",
  "server": {
    "type": "binary",
    "entry_point": "server/start.sh",
    "mcp_config": { "command": "/bin/sh", "args": ["${__dirname}/server/start.sh", "--brief"] }
  },
  "tools_generated": true,
  "compatibility": { "platforms": ["%s"] }
}
`

// pack returns a bundle of the archives in a folder that are for systems which the format knows.
func pack(dist string) ([]byte, error) {
	var bundle bytes.Buffer
	var systems []string
	var licence []byte
	var errs []error
	out := zip.NewWriter(&bundle)
	add := func(path string, mode fs.FileMode, content []byte) {
		// A fixed date makes the same archives give the same checksum.
		header := &zip.FileHeader{Name: path, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(mode)
		file, err := out.CreateHeader(header)
		if err == nil {
			_, err = file.Write(content)
		}
		errs = append(errs, err)
	}
	for _, target := range []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64"} {
		files, err := readArchive(filepath.Join(dist, name+"_"+version.Version+"_"+target+".tar.gz"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("read the archive for %s: %w", target, err)
		}
		for _, program := range []string{"pty-mcp", "ai-tmux"} {
			if files[program] == nil {
				return nil, fmt.Errorf("the archive for %s lacks %s", target, program)
			}
			add("server/"+target+"/"+program, 0o755, files[program])
		}
		system, _, _ := strings.Cut(target, "_")
		systems, licence = append(systems, system), files["LICENSE"]
	}
	if len(systems) == 0 {
		return nil, fmt.Errorf("%s has no archive of version %s; run scripts/release.sh", dist, version.Version)
	}
	add("server/start.sh", 0o755, startScript)
	add("LICENSE", 0o644, licence)
	add("manifest.json", 0o644, fmt.Appendf(nil, manifest, name, version.Version, description, strings.Join(slices.Compact(systems), `", "`)))
	err := errors.Join(append(errs, out.Close())...)
	return bundle.Bytes(), err
}

// readArchive returns the files of a .tar.gz by name.
func readArchive(path string) (map[string][]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil {
			files[header.Name], err = io.ReadAll(archive)
		}
		if err != nil {
			return nil, err
		}
	}
}
