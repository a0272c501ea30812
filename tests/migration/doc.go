// Package migration compiles and runs the code of docs/migration.md, and tests
// the differences in behaviour that the page warns of.
package migration
