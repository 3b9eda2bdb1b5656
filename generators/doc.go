// Package generators builds and validates the Kubernetes values that place pods
// and volumes. Its functions take typed arguments or the strings that people
// write in flags and properties, and refuse what the API server would refuse.
//
// Text that holds a ${PLACEHOLDER} is filled in later by another tool, so it is
// passed through without validation.
package generators
