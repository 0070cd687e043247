// An operating system in miniature, of the kind that the richards benchmark is: tasks of several
// priorities pass packets, and a scheduler runs the most urgent one that has work.
// Usage: scheduler JOBS
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <vector>

struct Packet {
    int from, bytes;
    unsigned sum;
};

enum TaskId { DISK, NETWORK, DISK_DRIVER, NETWORK_DRIVER, WORKER, USER };

struct Task;
static std::vector<std::unique_ptr<Task>> tasks; // Most urgent first.

struct Task {
    std::deque<Packet> queue;
    virtual ~Task() = default;
    virtual bool has_work() const
    {
        return !queue.empty();
    }
    virtual void step() = 0;

    Packet receive()
    {
        Packet packet = queue.front();
        queue.pop_front();
        return packet;
    }
};

static void send(int to, Packet packet)
{
    tasks[to]->queue.push_back(packet);
}

struct Device : Task {
    int id, driver;
    Device(int own_id, int own_driver) : id(own_id), driver(own_driver)
    {
    }

    void step() override
    {
        Packet packet = receive();
        send(driver, {id, packet.bytes, packet.sum * 33 + id});
    }
};

// Feeds its device a block at a time.
struct Driver : Task {
    int device, block;
    Driver(int own_device, int own_block) : device(own_device), block(own_block)
    {
    }

    void step() override
    {
        Packet packet = receive();
        if (packet.from == device)
            packet.bytes -= block;
        send(packet.bytes > 0 ? device : USER, {WORKER, packet.bytes, packet.sum});
    }
};

struct Worker : Task {
    void step() override
    {
        Packet packet = receive();
        for (int i = 0; i < packet.bytes / 64; i++)
            packet.sum = packet.sum & 1 ? packet.sum >> 1 ^ 0xedb88320 : packet.sum >> 1;
        send(packet.bytes > 300 ? DISK_DRIVER : NETWORK_DRIVER, packet);
    }
};

// Alternates between sessions of small requests and of large ones.
struct User : Task {
    long jobs;
    unsigned sum = 1;
    explicit User(long count) : jobs(count)
    {
    }

    bool has_work() const override
    {
        return jobs > 0 || !queue.empty();
    }

    void step() override
    {
        if (!queue.empty()) {
            sum += receive().sum;
            return;
        }
        int most = --jobs / 20000 % 2 ? 2000 : 300;
        send(WORKER, {USER, int(sum % most), sum});
    }
};

int main(int argc, char **argv)
{
    tasks.emplace_back(new Device(DISK, DISK_DRIVER));
    tasks.emplace_back(new Device(NETWORK, NETWORK_DRIVER));
    tasks.emplace_back(new Driver(DISK, 512));
    tasks.emplace_back(new Driver(NETWORK, 128));
    tasks.emplace_back(new Worker);
    User *user = new User(argc > 1 ? strtol(argv[1], nullptr, 10) : 1000);
    tasks.emplace_back(user);
    for (size_t next = 0; next < tasks.size();) {
        if (!tasks[next]->has_work()) {
            next++;
            continue;
        }
        tasks[next]->step();
        next = 0;
    }
    printf("%u\n", user->sum);
}
