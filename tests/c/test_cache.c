/* The disk cache. Each plan is made on a new device, which has no module in memory. */
#include "support.h"

#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Checks a plan for a + b + `extra`, and tells whether making it ran a compiler. */
static bool compiles(int extra, size_t capacity)
{
    char text[32];
    snprintf(text, sizeof text, "a + b + %d", extra);
    const ups_reduce_desc desc = {UPS_I32, .capacity = capacity,
                                  .code = &(ups_code){.combine = text}};
    ups_device *own;
    ups_plan plan;
    int32_t sum;
    assert_ok(ups_device_open(&own, device_name));
    assert_ok(ups_plan_reduce(&plan, own, &desc));
    assert_ok(ups_reduce(plan, &sum, ARRAY(int32_t, 1, 2), 2, NULL));
    assert_int_equal(sum, 3 + extra);
    const bool compiled = describe(plan).compiled;
    assert_ok(ups_plan_destroy(plan));
    assert_ok(ups_device_close(own));
    return compiled;
}

/* The path of an entry other than `known`. */
static char *new_entry(const char *directory, const char *known)
{
    char *path = on_host(4096);
    glob_t found;
    snprintf(path, 4096, "%s/*.bin", directory);
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    snprintf(path, 4096, "%s", found.gl_pathv[strcmp(found.gl_pathv[0], known) == 0]);
    globfree(&found);
    return path;
}

static void flip_byte(const char *path, long offset)
{
    FILE *file = fopen(path, "r+b");
    fseek(file, offset, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 1, file);
    fclose(file);
}

TEST(cache_misses_for_new_text_but_not_for_a_new_count)
{
    set_setting("UPSWEEP_CACHE_DIR", new_directory());
    const char *temporary = new_directory();
    set_setting("TMPDIR", temporary);
    assert_true(compiles(0, 10));
    assert_false(compiles(0, 100000000));
    assert_true(compiles(1, 10));
    assert_false(compiles(0, 10));
    assert_int_equal(rmdir(temporary), 0); /* The compiler left nothing behind. */
}

TEST(cache_recompiles_a_damaged_entry)
{
    const char *directory = new_directory();
    set_setting("UPSWEEP_CACHE_DIR", directory);
    assert_true(compiles(0, 0));
    const char *entry = new_entry(directory, "");
    assert_true(compiles(1, 0));
    const char *other = new_entry(directory, entry);
    struct stat about;
    assert_int_equal(stat(entry, &about), 0);

    assert_int_equal(truncate(entry, 0), 0);
    assert_true(compiles(0, 0));
    assert_int_equal(truncate(entry, about.st_size / 2), 0);
    assert_true(compiles(0, 0));
    flip_byte(entry, about.st_size - 100);
    assert_true(compiles(0, 0));
    assert_int_equal(rename(other, entry), 0);
    assert_true(compiles(0, 0));
    assert_int_equal(chmod(entry, 0666), 0); /* Anyone could have put code in it. */
    assert_true(compiles(0, 0));
    assert_false(compiles(0, 0));
}

TEST(cache_keeps_nothing_from_a_compiler_that_died)
{
    skip_unless(!on_gpu());
    const char *directory = new_directory();
    char compiler[256];
    snprintf(compiler, sizeof compiler, "%s/cc", directory);
    FILE *script = fopen(compiler, "w");
    fputs("#!/bin/sh\ncc \"$@\" && [ -n \"$DIE\" ] && truncate -s 5000 \"$4\" && kill -9 $$\nexit "
          "0\n",
          script);
    fclose(script);
    chmod(compiler, 0700);
    set_setting("UPSWEEP_CACHE_DIR", directory);
    set_setting("UPSWEEP_CC", compiler);
    set_setting("DIE", "1");

    ups_device *own;
    ups_plan plan;
    assert_ok(ups_device_open(&own, "cpu"));
    const ups_reduce_desc desc = {UPS_I32, .code = &(ups_code){.combine = "a + b + 0"}};
    assert_refused(ups_plan_reduce(&plan, own, &desc), UPS_ERROR_COMPILE, "");
    assert_ok(ups_device_close(own));
    set_setting("DIE", NULL);
    assert_true(compiles(0, 0));
}

TEST(cache_is_optional)
{
    set_setting("UPSWEEP_CACHE_DIR", "/proc/not writable");
    assert_true(compiles(0, 0));
    set_setting("UPSWEEP_CACHE_DIR", NULL);
    set_setting("XDG_CACHE_HOME", NULL);
    set_setting("HOME", NULL);
    assert_true(compiles(0, 0));
    set_setting("HOME", new_directory());
    assert_true(compiles(0, 0));
    assert_false(compiles(0, 0));
}

/* Also the body of each process that the next test starts. */
TEST(cache_serves_one_process)
{
    compiles(2, 0);
    assert_false(compiles(2, 0));
}

TEST(cache_serves_racing_processes_and_outlasts_a_killed_one)
{
    enum { PROCESSES = 16 };
    const char *directory = new_directory();
    set_setting("UPSWEEP_CACHE_DIR", directory);
    set_setting("TMPDIR", new_directory());
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    char *command[] = {"/proc/self/exe", (char *)device_name, "cache_serves_one_process", NULL};
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        assert_int_equal(posix_spawn(&children[i], command[0], &quiet, NULL, command, environ), 0);
    posix_spawn_file_actions_destroy(&quiet);

    /* A write past this size kills the process, part of the way through its entry. */
    prlimit(children[0], RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
    prlimit(children[0], RLIMIT_FSIZE, &(struct rlimit){10000, 10000}, NULL);
    int failures = 0;
    for (int i = 0; i < PROCESSES; i++) {
        int status;
        waitpid(children[i], &status, 0);
        failures += i > 0 && status != 0;
    }
    assert_int_equal(failures, 0);
    assert_false(compiles(2, 0));
}
