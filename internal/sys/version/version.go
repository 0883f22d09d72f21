// Package version names this release.
package version

// Version is a variable so that a build can set it with -ldflags -X.
var Version = "1.0.0"
