// Package restarts kills the hub manager or an agent after each single write of a
// failover, a relocation, a backup and a restore, and checks that the outcome is the same.
//
// The shipped binaries reach their API servers and stores through proxies. A proxy lets
// one write commit, withholds the answer, kills the writer and starts it again.
//
// With -v the tests list the writes, and -artifacts keeps the lab's logs.
// Only TestRestarts/mirrored/agents runs unless LIFEBOAT_TEST_ALL=1.
package restarts
