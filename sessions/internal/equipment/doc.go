// Package equipment holds the tests of sessions against real routing daemons, boot loaders, firmware, console servers and
// modem programs. They spend their time waiting, so as a package of their own they run beside the other tests of sessions.
package equipment
