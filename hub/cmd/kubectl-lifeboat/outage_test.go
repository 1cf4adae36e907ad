package main

import "testing"

func TestOutage(t *testing.T) {
	golden(t,
		scene{line: "describe stranded"}, scene{line: "status stranded -o json"},
		scene{line: "status stranded", tenant: true}, scene{line: "relocate stranded", tenant: true}, scene{line: "evacuate north -n shop", tenant: true},
		scene{line: "status wiki", stopped: true}, scene{line: "status wiki -o yaml", stopped: true, tenant: true}, scene{line: "status -n empty", stopped: true},
		scene{line: "doctor", stopped: true}, scene{line: "failover wiki -y --timeout 10s", stopped: true},
		scene{line: "backup create b --from east --timeout 10s", stopped: true},
		scene{line: "backup create b --from east --timeout 5s", manager: []string{
			"Backup shop/b {status: {phase: InProgress, progress: {step: copying volumes}}}",
			"Backup shop/b {status: {message: Waiting for cluster east. Its agent sends no heartbeat}}",
			`Backup shop/b {status: {conditions: [{type: Reconciled, status: "False", message: a webhook denies the ManifestWork}]}}`,
		}},
	)
}
