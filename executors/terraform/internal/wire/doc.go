// Package wire holds the messages that are exchanged with a Terraform provider.
package wire

//go:generate protoc --go_out=. --go_opt=paths=source_relative wire.proto
