/* The program's own file, and the ways to it through /proc. It works on a copy of itself. */
#include "zoo.h"
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

int constant(void);
__asm__(".text\nconstant: mov $1, %eax; ret\n");

static int links_to(int folder, const char *path, const char *name)
{
    char target[4096] = "";
    return readlinkat(folder, path, target, sizeof target - 1) > 0 &&
           !strcmp(basename(target), name);
}

static int run(const char *path, const char *word)
{
    pid_t child = fork();
    if (child == 0)
        _exit(execl(path, word, NULL) ? errno : 0);
    return reap(child);
}

static void check_links(void)
{
    int folder = open("/proc/self", O_RDONLY);
    struct stat by_name, by_link;
    CHECK(links_to(folder, "exe", "copy") && links_to(AT_FDCWD, "/proc//self/fd/../exe", "copy"));
    CHECK(stat("copy", &by_name) == 0 && fstatat(folder, "exe", &by_link, 0) == 0);
    CHECK(by_name.st_ino == by_link.st_ino);
    CHECK(system("test $(basename $(readlink /proc/$PPID/exe)) = copy") == 0);
    CHECK(symlink("/proc/self/exe", "link") == 0 && run("./link", "again") == 7);
    CHECK(rename("copy", "moved") == 0 && links_to(AT_FDCWD, "/proc/self/exe", "moved"));

    int memory = (int)syscall(SYS_openat2, folder, "mem", &(struct open_how){.flags = O_RDWR},
                              sizeof(struct open_how));
    CHECK(constant() == 1);
    if (pwrite(memory, "\2", 1, (off_t)constant + 1) == 1)
        CHECK(constant() == 2);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "again") == 0)
        return 7;
    if (strcmp(argv[0], "copy") == 0) {
        CHECK(open("copy", O_WRONLY) == -1 && errno == ETXTBSY);
        CHECK(truncate("copy", 0) == -1 && errno == ETXTBSY);
        check_links();
        return 0;
    }
    /* Beside the program, where files can be run. */
    char *folder;
    CHECK(asprintf(&folder, "%s.XXXXXX", argv[0]) > 0 && mkdtemp(folder) && chdir(folder) == 0);
    int copy = open("copy", O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    CHECK(sendfile(copy, open("/proc/self/exe", O_RDONLY), NULL, 1 << 30) > 0);
    close(copy);
    int status = run("./copy", "copy");
    CHECK(system("rm -r \"$PWD\"") == 0 && status == 0);
    free(folder);
    puts("found");
    return 0;
}
