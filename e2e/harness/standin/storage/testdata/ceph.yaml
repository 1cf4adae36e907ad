# The statuses that a VolumeReplication went through between two clusters of Ceph 16.2.15 with rbd-mirror, under
# ceph-csi of October 2024 and csi-addons of July 2026. Each is its state, then Completed, Degraded and Resyncing.
promotion:
- Primary True/Promoted False/Healthy False/NotResyncing
# The old primary, with autoResync. It took 91 s for 256 MiB.
resync:
- Secondary True/Demoted True/VolumeDegraded False/NotResyncing
- Secondary False/FailedToResync True/Error False/FailedToResync
- Secondary False/FailedToDemote True/Error False/NotResyncing
- Secondary False/FailedToResync True/Error False/FailedToResync
- Secondary True/Demoted True/VolumeDegraded True/ResyncTriggered
# The source of a relocation. The last snapshot had arrived when csi-addons asked again, after 15 s.
drain:
- Secondary True/Demoted True/VolumeDegraded False/NotResyncing
- Secondary True/Demoted False/Healthy False/NotResyncing
