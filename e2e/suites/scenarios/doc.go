// Package scenarios tests the shipped binaries in a lab for each replication method, as their users meet them.
//
// Scenarios run side by side in rounds, and those of a round share its outage.
// One of them runs alone with
//
//	go test ./e2e/suites/scenarios -run 'TestScenarios/mover//protectsAnApplicationWhereItRuns'
//
// and -artifacts keeps the lab's logs. The general scenarios run on the mover, and the main moves on storage
// replication too. LIFEBOAT_TEST_ALL=1 runs each scenario with every method, and with storage replication
// on the pull link too, as TestScenarios/pull. TestScenarios/race runs the binaries
// of make bin/race, and fails if one of them reports a data race.
//
// These stand for failures that users of other products have reported:
//
//	D1   relocationWaitsForTheResync
//	D2   relocationOutlivesADeletedPVC
//	D3   failoverFromALiveSiteDeletesNoVolume
//	D4   deletionLeavesTheApplication
//	D5   failoverBeforeTheFirstSyncIsRefused
//	D6   supersededWritesAreNeverRestored
//	D7   failoverDoesNotWaitForAHangingSite
//	D8   theOtherStoreServesLostRecords, anOlderPointNeedsConsent, failoverStopsWithoutRecords
//	D9   aPrivateCAIsTrustedOnlyWhenGiven
//	D10  aFailingViewProvesNothing
//	D11  aStaleVolumeStatusProvesNothing
//	D12  aNewActionClaimsNoOldSuccess
//	D13  deletionEndsOnceTheSiteIsDeclaredLost
//	D14  aStatefulSetRelocatesAndReturns
//	D15  aStalledRelocationCanBeWithdrawn
//	D16  theNamespaceCanBeDeletedAfterwards
//	D17  onlyTheNewcomerIsRefused
//	D18  actionsWorkWhileThePolicyIsBeingDeleted, actionsWorkWithoutThePolicy
//	D19  aFailoverTurnsBackFromADeadTarget, aRelocationTurnsBackFromADeadTarget
//	D20  protectingAgainTakesNoOldPoint
package scenarios
