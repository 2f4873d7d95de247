# Prints the race detector's reports, and fails if there is one.
#
# It leaves out one race that Mooring cannot mend: the service controller of k8s.io/cloud-provider
# writes its cache's entries outside the cache's lock. Both accesses are then in that package itself.

/^WARNING: DATA RACE/ { report = ""; framework = 0; open = 1 }
open { report = report $0 "\n" }
access && /^  k8s\.io\/cloud-provider\/controllers\/service\./ { framework++ }
{ access = /^(Previous )?([Rr]ead|[Ww]rite) at / }
open && /^==================/ { judge() }
END { if (open) judge(); exit failed }

function judge() {
	if (framework < 2) { printf "%s", report; failed = 1 }
	open = 0
}
