// Package soak uses every tool on sessions of every type, under rules and an audit trail. It checks each answer,
// and that the process ends as it began.
//
//	go test ./internal/testkit/soak -timeout 0 -v -soak 15m
package soak
