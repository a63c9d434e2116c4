#include "disk/disk.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/fatal.h"
#include "io/clock.h"

/* Direct I/O takes whole sectors, and no disk has larger ones. */
#define SECTOR 4096
#define LARGE_BLOCK (4 << 20)
#define SMALL_BLOCK (1 << 20)
#define LEAST_BLOCKS 4
#define LONGEST_FILLING (4 * SECOND)
#define LONGEST_CLOSING (2 * SECOND)

struct disk *disk_open(const struct args *args, unsigned flows)
{
    static struct disk disk;
    struct stat status;
    if (!args_text(args, "disk-file", NULL))
        return NULL;
    disk.file = (int)args_int(args, "disk-file", -1, 0, INT32_MAX);
    disk.flows = flows;
    disk.block_bytes = flows > 4 ? SMALL_BLOCK : LARGE_BLOCK;
    if (fstat(disk.file, &status) != 0)
        fatal("cannot use the scratch file", errno);
    disk.file_bytes = max_u64((uint64_t)status.st_size, disk.block_bytes);
    size_t wanted = (size_t)args_int(args, "disk-buffer", 0, 0, INT32_MAX) / flows;
    disk.ring_bytes = max_u64(wanted / disk.block_bytes, LEAST_BLOCKS) * disk.block_bytes;

    size_t all = flows * disk.ring_bytes;
    uint8_t *bytes = mmap(NULL, all, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        fatal("cannot allocate memory", errno);
    madvise(bytes, all, MADV_HUGEPAGE); /* The disk then gets fewer and larger requests. */
    memset(bytes, 0, all);
    for (unsigned i = 0; i < flows; i++) {
        disk.rings[i].disk = &disk;
        disk.rings[i].bytes = bytes + i * disk.ring_bytes;
    }
    sem_init(&disk.work, 0, 0);
    return &disk;
}

static void begin_call(struct disk *disk)
{
    disk->call_began = clock_now();
}

static void end_call(struct disk *disk, size_t bytes)
{
    int64_t took = clock_now() - disk->call_began;
    disk->call_began = 0;
    disk->busy += took;
    disk->moved += bytes;
    disk->longest_call = max_i64(disk->longest_call, took);
}

static void transfer(const struct disk *disk, bool writing, uint8_t *bytes, size_t size,
                     uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writing ? pwrite(disk->file, bytes + done, size - done, at)
                                : pread(disk->file, bytes + done, size - done, at);
        if (moved <= 0)
            fatal(writing ? "cannot write to the scratch disk" : "cannot read the scratch disk",
                  moved ? errno : EIO);
        done += (size_t)moved;
    }
}

static void flush(const struct disk *disk)
{
    if (fdatasync(disk->file) != 0)
        fatal("cannot write to the scratch disk", errno);
}

/* Moves a ring's next block, or the start of it, at the file's next place. The file never grows:
 * at its end the place goes back to the beginning. */
static void move_block(struct disk_ring *ring, bool writing, size_t size, uint64_t *offset)
{
    struct disk *disk = ring->disk;
    size_t whole = (size + SECTOR - 1) / SECTOR * SECTOR;
    if (*offset + whole > disk->file_bytes)
        *offset = 0;
    begin_call(disk);
    transfer(disk, writing, ring->bytes + ring->by_disk % disk->ring_bytes, whole, *offset);
    end_call(disk, size);
    *offset += whole;
    ring->by_disk += size;
}

static void record(void *context)
{
    struct disk *disk = context;
    uint64_t offset = 0;
    for (;;) {
        bool closing = disk->closing, moved = false;
        for (struct disk_ring *ring = disk->rings; ring < disk->rings + disk->flows; ring++) {
            size_t size = min_u64(ring->by_worker - ring->by_disk, disk->block_bytes);
            if (size == disk->block_bytes || (size && closing)) {
                move_block(ring, true, size, &offset);
                moved = true;
            }
        }
        if (!moved && closing)
            break;
        if (!moved)
            sem_wait(&disk->work);
    }
    begin_call(disk); /* What the drive's own cache still holds is part of the cost. */
    flush(disk);
    end_call(disk, 0);
    disk->closed = true;
}

void disk_start_recording(struct disk *disk)
{
    thread_start(&disk->thread, "udpmon-disk", record, disk);
}

void disk_record(struct disk_ring *ring, const uint8_t *packet, size_t size)
{
    struct disk *disk = ring->disk;
    uint64_t put = ring->by_worker;
    ring->packet_size = size;
    if (put + size - ring->by_disk > disk->ring_bytes) {
        ring->dropped++;
        return;
    }
    size_t at = put % disk->ring_bytes, first = min_u64(size, disk->ring_bytes - at);
    memcpy(ring->bytes + at, packet, first);
    memcpy(ring->bytes, packet + first, size - first);
    ring->by_worker = put + size;
    if (put % disk->block_bytes + size >= disk->block_bytes)
        sem_post(&disk->work);
}

static void fill_file(struct disk *disk)
{
    int64_t until = clock_now() + LONGEST_FILLING;
    uint64_t filled = 0;
    do {
        transfer(disk, true, disk->rings[0].bytes, disk->block_bytes, filled);
        filled += disk->block_bytes;
    } while (filled + disk->block_bytes <= disk->file_bytes && clock_now() < until &&
             !disk->closing);
    flush(disk);
    disk->file_bytes = filled;
    /* No packet may leave with bytes that the disk has not given back. */
    memset(disk->rings[0].bytes, 0, disk->block_bytes);
}

static void play(void *context)
{
    struct disk *disk = context;
    fill_file(disk);
    for (uint64_t offset = 0; !disk->closing;) {
        bool moved = false;
        for (struct disk_ring *ring = disk->rings; ring < disk->rings + disk->flows; ring++) {
            if (ring->by_disk - ring->by_worker < disk->ring_bytes) {
                move_block(ring, false, disk->block_bytes, &offset);
                moved = true;
            }
        }
        if (!moved) {
            disk->ready = true;
            sem_wait(&disk->work);
        }
    }
    disk->closed = true;
}

void disk_start_playing(struct disk *disk, const uint8_t *packets, size_t size, unsigned count)
{
    size_t bytes = size * count, repeats = disk->block_bytes / bytes;
    for (size_t i = 0; i < repeats; i++)
        memcpy(disk->rings[0].bytes + i * bytes, packets, bytes);
    disk->block_packets = repeats * count;
    for (unsigned i = 0; i < disk->flows; i++)
        disk->rings[i].packet_size = size;
    thread_start(&disk->thread, "udpmon-disk", play, disk);
}

uint8_t *disk_packet(const struct disk_ring *ring, uint64_t number)
{
    const struct disk *disk = ring->disk;
    uint64_t block = number / disk->block_packets * disk->block_bytes;
    if (block >= ring->by_disk)
        return NULL;
    return ring->bytes + block % disk->ring_bytes +
           number % disk->block_packets * ring->packet_size;
}

void disk_played(struct disk_ring *ring, uint64_t number)
{
    struct disk *disk = ring->disk;
    if (number % disk->block_packets == 0) {
        ring->by_worker = number / disk->block_packets * disk->block_bytes;
        sem_post(&disk->work);
    }
}

struct disk_figures disk_close(struct disk *disk)
{
    disk->closing = true;
    sem_post(&disk->work);
    int64_t until = clock_now() + LONGEST_CLOSING;
    while (disk->thread.run && !disk->closed && clock_now() < until)
        clock_sleep_until(clock_now() + MS);
    if (disk->closed)
        thread_join(&disk->thread);

    int64_t began = disk->call_began, stuck = began ? clock_now() - began : 0;
    struct disk_figures figures = {
        .bytes = disk->moved,
        .busy = disk->busy + stuck,
        .longest_stall = max_i64(disk->longest_call, stuck),
        .buffer_bytes = disk->flows * disk->ring_bytes,
        .file_bytes = disk->file_bytes,
    };
    for (const struct disk_ring *ring = disk->rings; ring < disk->rings + disk->flows; ring++) {
        uint64_t put = ring->by_worker, written = ring->by_disk;
        if (put > written)
            figures.dropped += (put - written + ring->packet_size - 1) / ring->packet_size;
        figures.dropped += ring->dropped;
    }
    return figures;
}
