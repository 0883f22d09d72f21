// Package soak runs mixed work on sessions of every type, and checks that the process ends as it began.
//
//	go test ./internal/testkit/soak -timeout 0 -v -soak 15m
package soak
