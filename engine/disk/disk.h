/* A scratch file that a stream is recorded to or played from, past the page cache. The parent opens
 * it. One thread moves whole blocks between the file and a ring for each flow, so a worker never
 * waits in the file system. An error of the disk is fatal. */
#ifndef UDPMON_DISK_H
#define UDPMON_DISK_H

#include <semaphore.h>

#include "control/args.h"
#include "control/thread.h"

/* Its counts are bytes since the start. Only one worker may use it. */
struct disk_ring {
    _Alignas(THREAD_APART) struct disk *disk;
    uint8_t *bytes;
    _Atomic uint64_t by_worker;
    size_t packet_size;
    uint64_t dropped; /* packets for which there was no room */
    _Alignas(THREAD_APART) _Atomic uint64_t by_disk;
};

struct disk {
    struct disk_ring rings[MAX_FLOWS];
    unsigned flows;
    int file;
    _Atomic uint64_t file_bytes;
    size_t block_bytes;
    size_t ring_bytes;
    uint64_t block_packets; /* in playing; a block ends in padding */
    struct thread thread;
    sem_t work;
    _Atomic bool ready; /* to play */
    _Atomic bool closing;
    _Atomic bool closed;

    _Atomic uint64_t moved; /* bytes */
    _Atomic int64_t busy;
    _Atomic int64_t longest_call;
    _Atomic int64_t call_began; /* 0 between calls */
};

struct disk_figures {
    uint64_t bytes;
    int64_t busy;
    int64_t longest_stall;
    uint64_t dropped; /* packets that came and were never written */
    uint64_t buffer_bytes;
    uint64_t file_bytes;
};

/* Takes "disk-file" and "disk-buffer" from the command line. Without them it returns NULL. The disk
 * lasts as long as the process, because its thread may be stuck. */
struct disk *disk_open(const struct args *args, unsigned flows);
/* Waits a moment for what is left to be written. No worker may use a ring any more. */
struct disk_figures disk_close(struct disk *disk);

void disk_start_recording(struct disk *disk);
/* Queues a packet, or drops it if the disk is a whole ring behind. */
void disk_record(struct disk_ring *ring, const uint8_t *packet, size_t size);

/* Fills the file with these packets, again and again, for a few seconds at most. Then it reads the
 * file round and round, and sets `ready` once the rings are full. */
void disk_start_playing(struct disk *disk, const uint8_t *packets, size_t size, unsigned count);
/* Where the flow's packet of this number lies, or NULL if it has not been read yet. The rest of its
 * block follows it. */
uint8_t *disk_packet(const struct disk_ring *ring, uint64_t number);
/* Gives back the blocks before this packet's. */
void disk_played(struct disk_ring *ring, uint64_t number);

#endif
