package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

// workload gives the nth piece of some output.
type workload func(n int) string

func plain(n int) string {
	return fmt.Sprintf("%08d compiling module %d of the project, with nothing to report\n", n, n%977)
}

func coloured(n int) string {
	return fmt.Sprintf("\x1b[2m%08d\x1b[0m \x1b[1;3%dmINFO\x1b[0m request \x1b[38;5;%dm/items/%d\x1b[0m took \x1b[32m%d ms\x1b[0m\n", n, 1+n%6, n%256, n%977, n%89)
}

func cjk(n int) string {
	return fmt.Sprintf("%d\t終端機\t%s\n", n, strings.Repeat("日本語の出力と한국어 text\t", 1+n%12))
}

// redraw repaints a row as a process monitor does. Each frame differs from the last.
func redraw(n int) string {
	return fmt.Sprintf("\x1b[%d;1H\x1b[3%dm%7d\x1b[0m worker \x1b[1m%3d%%\x1b[0m \x1b[42m%s\x1b[0m\x1b[K\x1b[%[1]d;90H%[3]d",
		1+n%(rows-1), 1+n%7, n, n%101, strings.Repeat("|", n%53))
}

func endless(n int) string { return fmt.Sprintf("%08d and on it goes ", n) }

// command writes size bytes to a file, and returns the command that prints them and then ends the line.
func (w workload) command(name string, size int) string {
	file := must(os.Create(name))
	defer file.Close()
	out := bufio.NewWriter(file)
	for n := 0; size > 0; n++ {
		size -= must(out.WriteString(w(n)))
	}
	check(out.Flush())
	return "cat " + name + "; echo"
}
