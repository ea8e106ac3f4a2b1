// Package workspace tests Workspaces in a running kedge, with OpenTofu and real providers.
package workspace
