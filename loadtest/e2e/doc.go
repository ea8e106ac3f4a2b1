// Package e2e holds the tests and benchmarks that run all of kedge against a cloud: the sandbox,
// and under the build tag "conformance" also moto.
package e2e
