// Package e2e tests the public API of package atlas against the mock and
// against stub servers, with a file for each subject.
package e2e
