package nodes

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// systems turns guest ids into the names in instance types. The set is closed: a
// newer system stays "unknown", because selectors depend on the labels that Nodes have today.
var systems = []struct {
	guestID *regexp.Regexp
	name    string
}{
	{whole(`(centos64|sles64)Guest`), "$1"},
	{whole(`(ubuntu|centos[67]?|rhel[2-9]|rhel10|debian[4-9]|debian10|sles(?:1[0-2])?|oracleLinux[67]?|coreos|fedora|freebsd|` +
		`(?:open)?suse|asianux[3457]|mandriva|mandrake)_?(?:64)?Guest`), "$1"},
	{whole(`vmwarePhoton64Guest`), "photon"},
	{whole(`redhatGuest`), "rhel"},
	{whole(`(?:generic|other(?:24x|26x|3x)?)Linux(?:64)?Guest`), "linux"},
	{whole(`otherGuest(?:64)?`), "other"},
	{whole(`windows([78])(Server)?_?(?:64)?Guest`), "win$1$2"},
	{whole(`windows9(Server)?_?(?:64)?Guest`), "win10$1"},
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^" + pattern + "$") }

func systemName(guestID string) string {
	for _, system := range systems {
		if system.guestID.MatchString(guestID) {
			return strings.Replace(system.guestID.ReplaceAllString(guestID, system.name), "Server", "server", 1)
		}
	}
	return "unknown"
}

func instanceType(config types.VirtualMachineConfigSummary) string {
	return fmt.Sprintf("vsphere-vm.cpu-%d.mem-%dgb.os-%s", config.NumCpu, config.MemorySizeMB/1024, systemName(config.GuestId))
}
