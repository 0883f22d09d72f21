package clients

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/testkit/testenv"
)

var (
	realClients    = flag.Bool("real", false, "install the real clients and run them")
	latest         = flag.Bool("latest", false, "with -real, take the newest clients and not the versions that last passed")
	confined       = flag.Bool("confined", false, "set by -real for the copy of this program that runs inside the namespace")
	releasedBundle = flag.String("bundle", "", "with -real, the .mcpb file to check, from the root of the repository")
)

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	switch {
	case *confined:
		if err = useLoopbackOnly(); err == nil {
			os.Exit(m.Run())
		}
	case *realClients:
		err = runConfined()
	default:
		fmt.Println("the real clients run only with -real")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runConfined does all that needs the network, and then starts the tests again without it.
func runConfined() error {
	folders, err := install(*latest)
	if err != nil {
		return err
	}
	programs := testenv.Build()
	defer os.RemoveAll(programs)
	bundle := exec.Command("go", "build", "-o", programs+"/", "pty-mcp/scripts/bundle")
	if err := show(bundle); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// With process ids of its own, whatever a client or a daemon leaves running ends with the tests.
	args := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	tests := exec.Command("unshare", slices.Concat(args, []string{self, "-confined"}, os.Args[1:])...)
	tests.Env = []string{"PATH=" + strings.Join(slices.Concat([]string{programs}, folders, []string{"/usr/bin", "/bin"}), ":")}
	return show(tests)
}

// show runs a command with its output on ours.
func show(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(cmd.Path), err)
	}
	return nil
}

// useLoopbackOnly brings loopback up. It refuses any namespace but a new one, in which every interface is down.
func useLoopbackOnly() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) {
		return errors.New("this is not a new network namespace, so no client is run; use -real, not -confined")
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
