package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// ID identifies one process. A pid alone does not, since the kernel reuses it, also after a reboot.
type ID struct {
	PID        int
	StartTicks string
	Boot       string
}

// Identify returns the ID of the process that has the pid now.
func Identify(pid int) (ID, error) {
	stat, err := readStat(pid)
	if err != nil {
		return ID{}, err
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return ID{PID: pid, StartTicks: stat.startTicks, Boot: strings.TrimSpace(string(boot))}, err
}

// Alive says whether that very process still runs, frozen or not.
func (id ID) Alive() bool {
	if now, err := Identify(id.PID); err != nil || now != id {
		return false
	}
	stat, err := readStat(id.PID)
	// A zombie keeps its sockets until its last thread has gone.
	return err == nil && (stat.state != "Z" || stat.threads > 1)
}

func (id ID) signal(sig syscall.Signal) error {
	if !id.Alive() {
		return nil
	}
	if err := syscall.Kill(id.PID, sig); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal pid %d: %w", id.PID, err)
	}
	return nil
}

// children lists the processes whose parent is this one.
func (id ID) children() []ID {
	if !id.Alive() {
		return nil
	}
	entries, _ := os.ReadDir("/proc") // Alive has just read from it.
	var found []ID
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if stat, err := readStat(pid); err == nil && stat.parent == id.PID {
			found = append(found, ID{PID: pid, StartTicks: stat.startTicks, Boot: id.Boot})
		}
	}
	return found
}

// signalTree signals parents first, so that a frozen one starts no child that is missed.
func (id ID) signalTree(sig syscall.Signal) error {
	err := id.signal(sig)
	for _, child := range id.children() {
		err = errors.Join(err, child.signalTree(sig))
	}
	return err
}

// Kill ends the process and its descendants with SIGKILL, and returns once they have gone.
func (id ID) Kill() error {
	// Suspend it first, so that it neither sees its children die nor replaces them.
	err := id.signal(syscall.SIGSTOP)
	for _, child := range id.children() {
		err = errors.Join(err, child.Kill())
	}
	err = errors.Join(err, id.signal(syscall.SIGKILL))
	if err == nil && !id.goneWithin(killTimeout) {
		return fmt.Errorf("pid %d is still there %s after SIGKILL", id.PID, killTimeout)
	}
	return err
}

type procStat struct {
	state, startTicks string
	parent, threads   int
	// ticks is the time spent in user and in system mode.
	ticks int
}

func readStat(pid int) (procStat, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return procStat{}, err
	}
	// The command's name comes before these fields, and may hold spaces and brackets.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < 20 {
		return procStat{}, fmt.Errorf("cannot parse /proc/%d/stat", pid)
	}
	parent, parentErr := strconv.Atoi(fields[1])
	threads, threadsErr := strconv.Atoi(fields[17])
	user, userErr := strconv.Atoi(fields[11])
	system, systemErr := strconv.Atoi(fields[12])
	return procStat{state: fields[0], startTicks: fields[19], parent: parent, threads: threads, ticks: user + system},
		errors.Join(parentErr, threadsErr, userErr, systemErr)
}
