// Package postgres tests the recipe in docs/bounded.md, a pool of pgx
// connections, against a PostgreSQL that it starts on loopback.
//
// It looks for the server's programs in $PERCORE_POSTGRES_BIN or, if that is not
// set, where Debian puts them and on the PATH. Without them it skips, or fails
// if $PERCORE_REQUIRE_POSTGRES is set.
package postgres
