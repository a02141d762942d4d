// usage: find_symbol LIBRARY SYMBOL. It loads the library as Godot would, and fails unless that has the symbol.
#include <stdio.h>
#include <windows.h>

int main(int count, char **arguments) {
    HMODULE library = count == 3 ? LoadLibraryA(arguments[1]) : NULL;
    if (library == NULL || GetProcAddress(library, arguments[2]) == NULL) {
        fprintf(stderr, "cannot load the library or find its symbol: error %lu\n", GetLastError());
        return 1;
    }
    return 0;
}
