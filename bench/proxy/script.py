"""script.py BASE_URL FIRST COUNT: makes distinct calls with no retry code, and prints how many failed."""
import sys
import urllib.request

base, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
failed = 0
for n in range(first, first + count):
    try:
        urllib.request.urlopen(f"{base}/measures?q=word{n}").read()
    except OSError:
        failed += 1
print(failed)
